own_part: extra
