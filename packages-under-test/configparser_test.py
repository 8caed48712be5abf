"""Reading a configuration and its values raises only configparser's own errors."""

import configparser

import chef


@chef.given(chef.text(max_size=20))
@chef.allow(configparser.Error)
def test_read(data):
    parser = configparser.ConfigParser()
    parser.read_string(data)
    for section in parser.sections():
        for option in parser.options(section):
            parser.get(section, option)
