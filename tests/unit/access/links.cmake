set(libraries oplens_client oplens_daemon oplens_health_proto)
set(programs oplens oplensd)
