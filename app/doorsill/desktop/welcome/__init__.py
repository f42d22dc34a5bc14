"""The page of an empty chat, with the first steps, and the API key form."""
