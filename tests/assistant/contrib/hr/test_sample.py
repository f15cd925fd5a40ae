"""The sample company."""

from django.contrib.auth.models import User

from assistant.contrib.hr.models import Employee
from assistant.tools import demo_loaded, demo_removed
from tests.company import days_left


def send(signal):
    return [line for _, lines in signal.send(None) for line in lines]


def test_the_printed_passwords_work_and_loading_again_changes_nothing(db):
    username, password, *_ = send(demo_loaded)[1].split()
    send(demo_loaded)
    user = User.objects.get(username=username)
    assert user.check_password(password) and user.employee.manager_id == "E004"
    assert (User.objects.count(), days_left("E001")) == (5, (18, 4))


def test_real_accounts_and_employees_are_left_alone(db):
    real = User.objects.create_user("e001", password="her own")
    Employee.objects.create(pk="E004", name="A real manager")
    send(demo_loaded)
    assert not Employee.objects.filter(user=real) and not Employee.objects.filter(manager="E004")
    Employee.objects.filter(pk="E002").update(user=real)  # an admin trying the tools out
    send(demo_removed)
    assert User.objects.get().check_password("her own")
    assert Employee.objects.get().name == "A real manager"
