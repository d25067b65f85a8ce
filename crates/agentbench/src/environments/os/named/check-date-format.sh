printed=$(date-format 2023-5-1 %Y-%m) && [ "$printed" = 2023-05 ]
