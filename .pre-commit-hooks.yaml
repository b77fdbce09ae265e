- id: oplens-check
  name: oplens check
  description: Fails if a model would not run wholly on a backend, or breaks a policy. Needs oplens on PATH.
  entry: oplens check
  language: system
  files: (?i)(\.(tflite|lite|tfl|circle|onnx|pt2|pte|task|litertlm)|(^|/)saved_model\.pb)$
  require_serial: true
