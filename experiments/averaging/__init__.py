"""How near do vertical, threshold and pooled averages of folds come to a known true curve?"""
