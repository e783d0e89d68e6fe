"""Make or buy, beside one provider and BARGAIN."""
