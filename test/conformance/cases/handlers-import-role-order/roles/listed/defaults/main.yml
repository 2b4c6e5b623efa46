shared: listed
