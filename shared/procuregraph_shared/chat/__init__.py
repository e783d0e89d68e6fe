"""Chat completions, as OpenAI and its many imitators speak them. Nothing here does I/O."""
