"""What all pages share: components, form behaviour and polling."""
