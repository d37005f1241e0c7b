kafka:
  tls: {cert_file: me.pem}
  sasl: {mechanism: plain}
