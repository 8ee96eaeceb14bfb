from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('sessions_app', '0003_connection'),
    ]

    operations = [
        migrations.AddField(
            model_name='consent',
            name='challenge',
            field=models.CharField(blank=True, help_text="From the machine's last no. A grant quotes it.", max_length=32),
        ),
        migrations.AddField(
            model_name='consent',
            name='serial',
            field=models.PositiveIntegerField(default=0, help_text='Of the last change that was made on the machine.'),
        ),
    ]
