"""How holding some concepts at fixed values changes the others, and how sure those changes are."""
