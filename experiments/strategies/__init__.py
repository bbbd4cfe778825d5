"""Where do multi-class strategies disagree, and which of them follow the class mix?"""
