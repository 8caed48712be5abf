"""Opening a WAV file raises no error but wave.Error and EOFError."""

import io
import wave

import chef


@chef.given(chef.binary(max_size=32))
@chef.allow(wave.Error, EOFError)
def test_open(data):
    wave.open(io.BytesIO(data))
