set(libraries oplens_client oplens_health_proto)
set(programs oplens oplensd)
