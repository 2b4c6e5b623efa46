b: fallback
