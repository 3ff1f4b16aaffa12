SELECT gate FROM dd_gates($1) ORDER BY name COLLATE "C"
