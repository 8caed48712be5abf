"""Beautiful Soup takes any markup."""

import bs4
import chef


@chef.given(chef.text(max_size=12))
def test_parse(data):
    bs4.BeautifulSoup(data, "html.parser").get_text()
