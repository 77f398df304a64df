"""Small workbooks and zips."""

import io
import zipfile

import xlsxwriter

TABLE = [["id", "y"], ["a", 1]]


def xlsx(rows=TABLE, at=(0, 0), more=lambda book, sheet: None, **others):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "default_date_format": "dd/mm/yy"}) as book:
        for title, table in ({"First": rows} | others).items():
            sheet = book.add_worksheet(title)
            for row, cells in enumerate(table, at[0]):
                sheet.write_row(row, at[1], cells)
        more(book, book.worksheets()[0])
    return file.getvalue()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()
