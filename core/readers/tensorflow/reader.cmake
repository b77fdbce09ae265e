# For the text format's parser. Binary files are read without it.
target_link_libraries(oplens_readers PRIVATE protobuf::libprotobuf)
