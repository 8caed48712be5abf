"""A bad request raises only RemoteProtocolError."""

import chef
import h11


@chef.given(chef.binary(max_size=12))
@chef.allow(h11.RemoteProtocolError)
def test_receive(data):
    server = h11.Connection(h11.SERVER)
    server.receive_data(b"GET / HTTP/1.0\r\n" + data + b"\r\n\r\n")
    server.next_event()
