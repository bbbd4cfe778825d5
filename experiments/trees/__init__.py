"""Do pruning, smoothing, bagging and the AUC split help a tree to rank?"""
