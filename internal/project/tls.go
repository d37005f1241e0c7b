package project

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"

	"walmap/internal/finding"
	"walmap/mapping/spec"
)

// TLS loads the files of kafka.tls or registry.tls. It gives nil for nil, and a finding.List as its error.
func (p *Project) TLS(settings *spec.TLS) (*tls.Config, error) {
	if settings == nil {
		return nil, nil
	}
	var found finding.List
	// A finding never shows the path, which by mistake may be the key itself.
	read := func(path spec.Text, key string) []byte {
		if !path.Usable() {
			return nil
		}
		data, err := os.ReadFile(p.Path(path.Value))
		if err != nil {
			found.Add(path.At, "tls-file", "cannot read %s: %v", key, errors.Unwrap(err)).
				Fix("give the path of a PEM file, absolute or from the project's root")
			return nil
		}
		return data
	}
	config := &tls.Config{ServerName: settings.ServerName, MinVersion: tls.VersionTLS12}
	if authorities := read(settings.CAFile, "ca_file"); authorities != nil {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			found.Add(settings.CAFile.At, "tls-file", "ca_file holds no certificate in PEM form").
				Fix("export the certificate as PEM, which starts with -----BEGIN CERTIFICATE-----")
		}
	}
	if certificate, key := read(settings.CertFile, "cert_file"), read(settings.KeyFile, "key_file"); certificate != nil && key != nil {
		pair, err := tls.X509KeyPair(certificate, key)
		if err != nil {
			found.Add(settings.CertFile.At, "tls-file", "cert_file and key_file are not a certificate and its key: %v", err).
				Fix("give both in PEM form, and the key with no passphrase")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if err := found.Err(); err != nil {
		return nil, err
	}
	return config, nil
}
