argument_specs: {main: {options: {n: {type: int}}}}
