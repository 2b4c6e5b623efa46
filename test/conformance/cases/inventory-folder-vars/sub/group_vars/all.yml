d: sub
