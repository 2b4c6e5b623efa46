more: sub
