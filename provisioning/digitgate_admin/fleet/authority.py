"""The certificates that decide who may use the broker. They guard nothing else: the broker is not trusted."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, load_der_private_key
from cryptography.x509.oid import ExtendedKeyUsageOID

# A door may boot with its clock years out, and one that expired would miss revocations. So certificates are valid
# at any time, until they are revoked.
BEGINNING = datetime(1970, 1, 1, tzinfo=UTC)
NO_END = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)  # RFC 5280, 4.1.2.5


def new_authority_key() -> bytes:
    return _new_key().private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption())


class Authority:
    def __init__(self, key: bytes) -> None:
        loaded = load_der_private_key(key, None)
        assert isinstance(loaded, ec.EllipticCurvePrivateKey)
        self._key = loaded
        self._name = _name("digitgate fleet authority")
        self._identifier = x509.AuthorityKeyIdentifier.from_issuer_public_key(loaded.public_key())

    def certificate(self) -> bytes:
        builder = self._builder(self._name, self._key, 1).add_extension(x509.BasicConstraints(True, 0), critical=True)
        return builder.sign(self._key, SHA256()).public_bytes(Encoding.PEM)

    def issue(self, identity: str, number: int | None = None, *, server: bool = False) -> bytes:
        """A new private key, its certificate and the authority's, as PEM. No client can pose as the broker."""
        key = _new_key()
        purpose = ExtendedKeyUsageOID.SERVER_AUTH if server else ExtendedKeyUsageOID.CLIENT_AUTH
        certificate = (
            self._builder(_name(identity), key, number or x509.random_serial_number())
            .add_extension(x509.BasicConstraints(False, None), critical=True)
            .add_extension(x509.ExtendedKeyUsage([purpose]), critical=True)
            .sign(self._key, SHA256())
        )
        secret = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        return secret + certificate.public_bytes(Encoding.PEM) + self.certificate()

    def revocation_list(self, numbers: Sequence[int]) -> bytes:
        # A broker that reloads keeps its earlier lists too, and goes by the one with the latest date.
        dated = BEGINNING + timedelta(seconds=len(numbers))
        builder = x509.CertificateRevocationListBuilder().issuer_name(self._name).last_update(dated).next_update(NO_END)
        for number in numbers:
            entry = x509.RevokedCertificateBuilder().serial_number(number).revocation_date(BEGINNING)
            builder = builder.add_revoked_certificate(entry.build())
        return builder.sign(self._key, SHA256()).public_bytes(Encoding.PEM)

    def _builder(self, subject: x509.Name, key: ec.EllipticCurvePrivateKey, number: int) -> x509.CertificateBuilder:
        return (
            x509.CertificateBuilder(self._name, subject, key.public_key(), number, BEGINNING, NO_END)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
            .add_extension(self._identifier, critical=False)
        )


def _new_key() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])
