import gc
import io
import weakref

from tests.support.world import refused
from workflows.api.media import ExactJsonParser


def parse(body):
    return ExactJsonParser().parse(io.BytesIO(body))


def test_a_body_of_too_many_values_is_refused_unread(settings):
    settings.SIGNOFF_API_BODY_BYTES = 1600
    assert len(parse(b"[%s0]" % (b"0," * 99))) == 100
    assert parse(b'["\\"%s"]' % (b",[{" * 200)) == ['"' + ",[{" * 200]
    for body in (b"[%s0]" % (b"0," * 100), b"[%s0]" % (b"[[{}]]," * 25), b'["\\\\",%s"' % (b"0," * 100)):
        with refused("too_large", "limit of 100 values"):
            parse(body)


def test_the_data_of_answered_requests_does_not_pile_up(settings):
    class Answered:
        def __init__(self):
            self.data, self.cycle = parse(b"[%s0]" % (b"0.5," * 60)), self

    settings.SIGNOFF_API_BODY_BYTES = 1600
    gc.disable()
    try:
        first = weakref.ref(Answered())
        Answered()
        assert first() is None
    finally:
        gc.enable()
