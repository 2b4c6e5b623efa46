shown: default
