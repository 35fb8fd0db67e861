"""Speaker verification and voice privacy: the package behind *Who Is Speaking?*"""
