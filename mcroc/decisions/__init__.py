"""Which model to use, and by which rule, for given costs and class mix; and the volumes of sets of rules."""
