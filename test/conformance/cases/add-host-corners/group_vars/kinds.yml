from_group: kinds
