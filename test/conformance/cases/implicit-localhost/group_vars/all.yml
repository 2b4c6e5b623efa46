everyone: all
