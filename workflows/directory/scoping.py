"""Admin screens that show staff their own companies and nothing else.

A permission counts in the companies that `access.companies_with` gives for it, so a role held in one company opens
no screen in another. Use `autocomplete_fields`, never `raw_id_fields`: that widget names any object whose id is typed.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from django import forms
from django.contrib import admin
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.utils import get_fields_from_path
from django.contrib.admin.widgets import AutocompleteSelect
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group
from django.core.exceptions import BadRequest
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext as _

from workflows.directory import access, references, tenancy
from workflows.directory.models import Company
from workflows.directory.names import storable

MAX_SEARCH = 300

if TYPE_CHECKING:
    ModelAdmin = admin.ModelAdmin[Any]
    TabularInline = admin.TabularInline[Any, Any]
else:
    ModelAdmin, TabularInline = admin.ModelAdmin, admin.TabularInline


def is_superuser(request: HttpRequest) -> bool:
    return request.user.is_active and bool(getattr(request.user, "is_superuser", False))


def companies_with(request: HttpRequest, *permissions: str) -> list[int]:
    """The ids that `access.companies_with` would give. The admin's menu alone asks this some fifty times a page."""
    held: dict[int, set[str]] | None = request.__dict__.get("signoff_permissions")
    if held is None:
        if not request.user.is_active:
            return []
        tenancy.first_company()
        held = request.__dict__["signoff_permissions"] = access.permissions_by_company(request.user)
    return [company for company, names in held.items() if is_superuser(request) or not names.isdisjoint(permissions)]


def owned(site: admin.AdminSite, objects: QuerySet[Any], companies: Collection[int]) -> QuerySet[Any]:
    """Those of any model's objects that these companies have. What belongs to no company, all have."""
    model = objects.model
    if model is get_user_model():
        return objects.filter(access.belongs_to_any(companies))
    if model is Company:
        return objects.filter(pk__in=companies)
    if model is Group:
        return objects.filter(pk__in=access.known_roles(companies))
    if site.is_registered(model) and isinstance(model_admin := site.get_model_admin(model), CompanyAdmin):
        return model_admin.within(objects, companies)
    for field in model._meta.fields:
        if field.attname == "company_id":
            return objects.filter(company_id__in=companies)
    for field in model._meta.fields:
        # A part of something that has a company: a version of a definition, a column of a table.
        if field.related_model and not field.null and hasattr(field.related_model, "company"):
            return objects.filter(**{f"{field.name}__company__in": companies})
    return objects


@contextmanager
def _keys_checked() -> Iterator[None]:
    """In a list of keys or across a relation, Django hands SQLite a number that it cannot take."""
    try:
        yield
    except OverflowError as error:
        raise BadRequest from error


class _Autocomplete(AutocompleteSelect):
    """The stock widget fails on a value that is no key, which an address or a refused form can give it."""

    def optgroups(self, name: str, value: Any, attr: Any = None) -> Any:
        keys = [text for text in value if references.key(str(text), self.field.related_model) is not None]
        return super().optgroups(name, keys, attr)


class OwnValuesFilter(admin.AllValuesFieldListFilter):
    """Offers the values of the listed objects. Across a relation, the stock filter offers every company's."""

    def __init__(self, field: Any, request: Any, params: Any, model: Any, model_admin: Any, field_path: str) -> None:
        super().__init__(field, request, params, model, model_admin, field_path)
        listed = model_admin.get_queryset(request)
        self.lookup_choices = listed.distinct().order_by(field_path).values_list(field_path, flat=True)


class OwnRelatedFilter(admin.RelatedFieldListFilter):
    """Offers the related objects of the user's companies, without reading the listed table, which may be huge."""

    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list[tuple[Any, Any]]:
        related = field.related_model._default_manager.all()
        if not is_superuser(request):
            related = owned(model_admin.admin_site, related, model_admin.companies(request, "view", "change"))
        return sorted(((each.pk, str(each)) for each in related), key=lambda choice: choice[1].casefold())

    def has_output(self) -> bool:
        # The change list drops a filter that has nothing to offer, and would then ignore it in a link.
        return bool(self.used_parameters) or super().has_output()


class CompanyAdmin(ModelAdmin):
    """A ModelAdmin, or a mixin before one, for a model whose objects each belong to a company.

    Set `company_field` to the path of the company, and override `permission_names` to use other permissions than the
    model's own. An action with `permissions=[...]` gets only the objects of companies where one of them is held.
    """

    company_field = "company"
    # As `autocomplete_fields`, which would fail the system checks of a host that has no admin for its users.
    people_fields: tuple[str, ...] = ()

    def permission_names(self, action: str) -> tuple[str, ...]:
        """The permissions, any of which allows `view`, `add`, `change`, `delete` or an action's own verb."""
        return (f"{self.opts.app_label}.{action}_{self.opts.model_name}",)

    def within(self, objects: QuerySet[Any], companies: Collection[int]) -> QuerySet[Any]:
        return objects.filter(**{f"{self.company_field}__in": companies})

    def companies(self, request: HttpRequest, *actions: str) -> list[int]:
        """The ids of the companies in which the user may do any of these."""
        return companies_with(request, *(name for action in actions for name in self.permission_names(action)))

    def allowed(self, request: HttpRequest, objects: QuerySet[Any], *actions: str) -> QuerySet[Any]:
        """Those of the objects to which the user may do any of these."""
        return objects if is_superuser(request) else self.within(objects, self.companies(request, *actions))

    def may(self, request: HttpRequest, obj: Model | None, *actions: str) -> bool:
        """Whether the user may do any of these to the object or, without one, in some company."""
        if is_superuser(request):
            return True
        if obj is None or obj._state.adding:
            return bool(self.companies(request, *actions))
        return self.allowed(request, self.model._default_manager.filter(pk=obj.pk), *actions).exists()

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return self.allowed(request, super().get_queryset(request), "view", "change")

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        return None if "\x00" in str(object_id) else super().get_object(request, object_id, from_field)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        with _keys_checked():
            if any(references.key(text, self.model) is None for text in request.POST.getlist(ACTION_CHECKBOX_NAME)):
                raise BadRequest
            return super().changelist_view(request, extra_context)

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        with _keys_checked():
            return super().changeform_view(request, *args, **kwargs)

    def has_module_permission(self, request: HttpRequest) -> bool:
        # The index goes on to ask for each of the four permissions, and leaves out a model with none.
        return request.user.is_active

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.may(request, obj, "view", "change")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.may(request, None, "add")

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.may(request, obj, "change")

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.may(request, obj, "delete")

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        def narrowed(function: Any) -> Any:
            verbs = getattr(function, "allowed_permissions", None)
            if not verbs:
                return function
            return lambda model_admin, request, objects: function(
                model_admin, request, self.allowed(request, objects, *verbs)
            )

        actions: dict[str, Any] = super().get_actions(request)
        return {name: (narrowed(function), *rest) for name, (function, *rest) in actions.items()}

    def _get_list_editable_queryset(self, request: HttpRequest, prefix: str) -> QuerySet[Any]:
        return self.allowed(request, super()._get_list_editable_queryset(request, prefix), "change")

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        return [self._own_filter(each) if isinstance(each, str) else each for each in super().get_list_filter(request)]

    def _own_filter(self, path: str) -> Any:
        field = get_fields_from_path(self.model, path)[-1]
        if field.is_relation:
            return path, OwnRelatedFilter
        fixed = field.choices or field.get_internal_type() in ("BooleanField", "DateField", "DateTimeField")
        return path if fixed else (path, OwnValuesFilter)

    def get_autocomplete_fields(self, request: HttpRequest) -> list[str]:
        """Those that the related model's own admin can complete for this user. The rest become plain lists."""

        def completes(name: str) -> bool:
            model: Any = get_fields_from_path(self.model, name)[-1].related_model
            related = self.admin_site.get_model_admin(model) if self.admin_site.is_registered(model) else None
            if related is None or not related.get_search_fields(request):
                return False
            return is_superuser(request) or (isinstance(related, CompanyAdmin) and related.has_view_permission(request))

        return [name for name in (*super().get_autocomplete_fields(request), *self.people_fields) if completes(name)]

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name in self.get_autocomplete_fields(request):
            kwargs.setdefault("widget", _Autocomplete(db_field, self.admin_site))
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        # The list checks its search text, but autocomplete does not.
        if not storable(search_term) or len(search_term) > MAX_SEARCH:
            return queryset.none(), False
        return super().get_search_results(request, queryset, search_term)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form: Any = super().get_form(request, obj, change=change, **kwargs)
        model_admin = self

        class ScopedForm(form):  # type: ignore[misc]
            def __init__(self, *args: Any, **kwargs: Any) -> None:
                super().__init__(*args, **kwargs)
                model_admin.scope_choices(request, self.fields, obj)

            def clean(self) -> Any:
                model_admin.check_choices(self)
                return super().clean()

        return ScopedForm

    def company_of(self, obj: Model) -> int | None:
        company: int | None = (
            self.model._default_manager.filter(pk=obj.pk).values_list(self.company_field, flat=True).first()
        )
        return company

    def scope_choices(self, request: HttpRequest, fields: dict[str, Any], obj: Model | None) -> None:
        """An existing object stays in its company and points only within it. A new one, within the user's."""
        company = self.company_of(obj) if obj else None
        companies = [company] if company else self.companies(request, "change" if obj else "add")
        for name, field in fields.items():
            if not isinstance(field, forms.ModelChoiceField) or field.queryset is None:
                continue
            is_company = field.queryset.model is Company
            if not (is_company and name != self.company_field and is_superuser(request)):
                field.queryset = owned(self.admin_site, field.queryset, companies)
            if is_company and name == self.company_field and len(companies) == 1:
                field.initial = companies[0]

    def check_choices(self, form: Any) -> None:
        """Someone who works in two companies cannot tie an object of one to an object of the other."""
        company = form.cleaned_data.get(self.company_field)
        if not isinstance(company, Company):
            return
        for name, value in list(form.cleaned_data.items()):
            if not isinstance(form.fields.get(name), forms.ModelChoiceField) or not value or value is company:
                continue
            keys = [value.pk] if isinstance(value, Model) else [each.pk for each in value]
            chosen = form.fields[name].queryset.filter(pk__in=keys)
            if owned(self.admin_site, chosen, [company.pk]).count() < len(keys) and not self.may_cross(name):
                form.add_error(name, _("This does not belong to %s.") % company)

    def may_cross(self, field_name: str) -> bool:
        """Whether a field may point outside the object's company."""
        return False


class CompanyInline(TabularInline):
    """Parts of an object under a CompanyAdmin: whoever may see or change the object may see or change these."""

    def _parent(self) -> Any:
        return self.admin_site.get_model_admin(self.parent_model)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return bool(self._parent().has_view_permission(request, obj) or self._parent().has_add_permission(request))

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        parent = self._parent()
        return bool(parent.has_change_permission(request, obj) if obj else parent.has_add_permission(request))

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_change_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_change_permission(request, obj)

    def get_formset(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        formset = super().get_formset(request, obj, **kwargs)
        self._parent().scope_choices(request, formset.form.base_fields, obj)
        return formset
