"""Reading and writing the formats of map files. `fcmlab.maps.files` chooses among them."""
