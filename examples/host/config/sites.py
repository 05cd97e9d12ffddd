from django.contrib.admin import AdminSite


class Office(AdminSite):
    site_header = site_title = "Shop office"


site = Office(name="office")
