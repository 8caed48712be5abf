"""A bad command line raises only ClickException."""

import chef
import click

command = click.Command("greet", params=[click.Option(["-n"], type=int), click.Argument(["name"])])


@chef.given(chef.text(max_size=12))
@chef.allow(click.ClickException, click.exceptions.Exit)
def test_parse(data):
    command.make_context("greet", data.split())
