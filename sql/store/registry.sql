select * from models
