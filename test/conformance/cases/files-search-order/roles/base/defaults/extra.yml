extra: extra
