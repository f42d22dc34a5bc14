"""The chats, the servers and the way to the other pages."""
