import pytest

from orchestrator.inputs.personal import is_personal


@pytest.mark.parametrize(
    "name",
    [
        "ssn",
        "SSN4",
        "soc_sec_id",
        "SS Number",
        "SS#",
        "socialSecurityNo",
        "National ID",
        "passport_no",
        "Driver's licence",
        "tax_id",
        "Téléphone",
        "phone2",
        "mobileNumber",
        "password",
        "user_pwd",
        "E-Mail",
        "dateOfBirth",
        "DOB",
        "birth_dt",
        "bdate",
        "user_pass",
        "contact_number",
        "ph_no",
        "citizen_id",
        "salary",
        "credit card",
        "電話番号",
    ],
)
def test_by_name(name):
    assert is_personal(name, ["4546903", "", "7011360"])


@pytest.mark.parametrize(
    "cell",
    [
        "ann@lab.example",
        "Write to ann@lab.example today",
        "123-45-6789",
        "123 45 6789",
        "１２３-４５-６７８９",
        "QQ 12 34 56 C",
        "4111 1111 1111 1111",
        "GB82 WEST 1234 5698 7654 32",
        "(212) 555-0142",
        "310/246-1501",
        "+44 20 7946 0958",
        "020 7946 0958",
        "$2b$12$abcdefgh",
        "390.533.447-05",
    ],
)
def test_by_values_even_if_most_are_blank_or_something_else(cell):
    assert is_personal("column 3", [cell, *[""] * 50, *["unknown"] * 4])


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        *((name, "12345") for name in ("hotel", "microphone", "automobile", "class", "zip", "business", "birthplace")),
        ("phone", "Pixel 9"),
        ("national team", "Under 21"),
        *(("value", cell) for cell in ("0-306-40615-2", "978-0-306-40615-7", "4006381333931", "01-02-2020")),
        *(("value", cell) for cell in ("2020-01-02 10:30:00", "1,299.00", "KT-200-1234", "12 High St", "@ann")),
        ("value", "0.4111111111111111"),
        ("value", "02138-1234"),
    ],
)
def test_ordinary_columns(name, cell):
    assert not is_personal(name, [cell] * 3)
