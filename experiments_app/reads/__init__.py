"""What is stored, as the pages, the API and the engine take it. Nothing here changes a study."""
