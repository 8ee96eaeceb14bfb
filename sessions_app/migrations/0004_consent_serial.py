from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('sessions_app', '0003_connection'),
    ]

    operations = [
        migrations.AddField(
            model_name='consent',
            name='serial',
            field=models.PositiveIntegerField(default=0, help_text='Of the last change that was made on the machine.'),
        ),
    ]
