health_gate_strict: false
