import chef


class InvalidEmailError(Exception):
    pass


def validate_email(email):
    pos = email.find("@")
    if pos < 1:
        raise InvalidEmailError()
    if email.rfind(".") < pos:
        raise InvalidEmailError()


@chef.given(chef.text(max_size=6))
@chef.allow(InvalidEmailError)
def test_email(email):
    validate_email(email)
