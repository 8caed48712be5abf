"""Opening a workbook raises no error but XLRDError."""

import io

import chef
import xlrd


@chef.given(chef.binary(max_size=64))
@chef.allow(xlrd.XLRDError)
def test_open(data):
    xlrd.open_workbook(file_contents=data, logfile=io.StringIO())
