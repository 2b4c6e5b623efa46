own: own
