"""Maps each backend to its forms. Importing them in the backends would make a cycle."""

from collections.abc import Callable

from chandlery.core.mirror.models import Service
from services.backends.base import ServiceBackend
from services.backends.broker import BrokerBackend
from services.backends.managed import ManagedBackend
from services.forms.access import AccessForm, FormData, NewBindingForm
from services.forms.brokered import BrokeredBindingForm, BrokeredSettingsForm
from services.forms.edits import ServiceEditForm
from services.forms.settings import SettingsForm

SETTINGS_FORMS: dict[type[ServiceBackend], type[ServiceEditForm]] = {
    ManagedBackend: SettingsForm,
    BrokerBackend: BrokeredSettingsForm,
}
BINDING_FORMS: dict[type[ServiceBackend], Callable[[Service, FormData], AccessForm]] = {
    ManagedBackend: NewBindingForm,
    BrokerBackend: BrokeredBindingForm,
}
