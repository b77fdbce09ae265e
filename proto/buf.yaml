version: v2
lint:
  use:
    - STANDARD
    - COMMENTS
  except:
    # Google's AIP-131 has a Get method return the resource itself.
    - RPC_RESPONSE_STANDARD_NAME
