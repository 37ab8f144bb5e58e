"""The Python interface: `Archive` on this machine, `Client` over HTTP, and the verbs that they share."""
