"""Decides whose certificates are trusted, and explains a connection that failed over one."""

import os
import ssl


def trusting_context() -> ssl.SSLContext:
    """Make a TLS context that trusts the system's store, the public authorities, and any `SSL_CERT_FILE`."""
    import certifi
    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(certifi.where())
    if os.path.isfile(own := os.environ.get("SSL_CERT_FILE", "")):  # noqa: PTH113
        context.load_verify_locations(own)
    return context


def certificate_fault(error: BaseException, variable: str = "SSL_CERT_FILE") -> str | None:
    """Say what is wrong with a server's certificate, if that is what caused `error`. Trying again would not help."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    if cause is None:
        return None
    return (
        f"The server's certificate is not trusted ({getattr(cause, 'verify_message', None) or cause}). If your "
        f"institution issued it, add its authority to the system's store, or name that authority's file in {variable}. "
        "Otherwise tell the server's keeper."
    )
