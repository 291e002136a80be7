import django.db.models.deletion
import django.utils.timezone
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('projects', '0002_governed_since'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Notice',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('title', models.CharField(help_text='Fixed words and names only, since it is mailed.', max_length=700)),
                ('url', models.CharField(help_text='The path of the page that it is about.', max_length=500)),
                ('once', models.CharField(blank=True, help_text='A person gets one notice with this key.', max_length=200)),
                ('read_at', models.DateTimeField(null=True)),
                ('mail_due', models.DateTimeField(db_index=True, help_text='Null when there is nothing left to send.', null=True)),
                ('mail_attempts', models.PositiveSmallIntegerField(default=0)),
                ('mailed_at', models.DateTimeField(null=True)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='projects.project')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='notices', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['-created_at'],
                'constraints': [models.UniqueConstraint(condition=models.Q(('once', ''), _negated=True), fields=('user', 'once'), name='one_notice_a_key')],
            },
        ),
    ]
